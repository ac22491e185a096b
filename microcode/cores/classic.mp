.s ret
.m
:begin ret ;
.e
