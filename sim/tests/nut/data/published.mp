.. A small evaluator in the style of the published text: one step a word; no mul, div, band, shl, shr or rt.
.. It recurses in both of the text's ways: `save` then `de recur`, and `pushe recur`.
.s
sys new save pushe lmar
ret recur switchop jF jT jmp
mW mR
isatom isnil pass2 pass1 gt lt eq inc sub add
snil sk sfs sarg ss2 sM sT
drv dsp dfp de2 de1 de
yrv ysp yfp ye2 ye1 ye
xrv xsp xfp xe2 xe1 xe
.m
:begin
  xe isatom jT /decode ;
  xe inc lmar ;
  mR sM de1 ;               .. e1 = tail e
  xe pass1 lmar ;
  mR sM de ;                .. e = head e
:decode
  switchop ;

:xlit
  sarg pass2 sT drv ret ;
:xget
  xfp sarg sub lmar ;
  mR sM drv ret ;
:xsys
  xe1 pass1 lmar ;
  mR sM de1 ;
  save ;                    .. rv = eval e1; the first way
  xe1 pass1 sT de recur ;
  sys ret ;

:xif
  xe1 pass1 lmar ;
  mR sM de2 ;
  xe2 pass1 sT pushe recur ;  .. the second way
  xe1 inc lmar ;
  mR sM de1 ;
  xrv pass1 jT /then ;
  xe1 inc lmar ;
  mR sM de1 ;
:then
  xe1 pass1 lmar ;
  mR sM pushe recur ;
  ret ;

:xcall
  xe1 isnil jT /apply ;
  xe1 pass1 lmar ;
  save ;
  mR sM de recur ;
  xsp inc sT dsp lmar ;
  xrv pass1 mW ;
  xe1 inc lmar ;
  mR sM de1 jmp /xcall ;
:apply
  sarg pass2 sT pushe recur ;
  ret ;
:xfun
  xsp sk add sT dsp lmar ;
  xfp pass1 mW ;
  xsp pass1 sT dfp ;
  xe1 pass1 lmar ;
  mR sM pushe recur ;
  xfp sfs sub sT dsp ;
  xfp pass1 lmar ;
  mR sM dfp ret ;

:xadd
  xe1 pass1 lmar ; mR sM pushe recur ; xrv pass1 sT de2 ; xe1 inc lmar ; mR sM de1 ; xe1 pass1 lmar ;
  mR sM pushe recur ; xe2 yrv ss2 add sT drv ret ;
:xsub
  xe1 pass1 lmar ; mR sM pushe recur ; xrv pass1 sT de2 ; xe1 inc lmar ; mR sM de1 ; xe1 pass1 lmar ;
  save ; mR sM de recur ; xe2 yrv ss2 sub sT drv ret ;
:xlt
  xe1 pass1 lmar ; mR sM pushe recur ; xrv pass1 sT de2 ; xe1 inc lmar ; mR sM de1 ; xe1 pass1 lmar ;
  mR sM pushe recur ; xe2 yrv ss2 lt ;
  sT drv ret ;              .. T holds
.e
