; prints 79
; Matches four patterns with * and ? against 150 random words, by backtracking.
(array word 17)

(def matches (pattern text) ()
  (cond
    ((= (vec pattern 0) 0) (= (vec text 0) 0))
    ((= (vec pattern 0) '*')
      (or (matches (+ pattern 1) text) (and (vec text 0) (matches pattern (+ text 1)))))
    ((= (vec text 0) 0) 0)
    ((or (= (vec pattern 0) '?') (= (vec pattern 0) (vec text 0))) (matches (+ pattern 1) (+ text 1)))
    (else 0)))

(def main () (seed count)
  (for (n 0 150)
    (for (i 0 16)
      (set seed (+ (* seed 214013) 2531011))
      (setv word i (+ 'a' (& (>> seed 20) 3))))
    (set count
      (+ count (matches "*ab*cd*" word) (matches "a*b?c*" word) (matches "*a??a*d" word) (matches "?*dd*a?" word))))
  (sys 1 count))
