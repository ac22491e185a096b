; prints 19296
; Sums the escape times of 48 by 32 points, in fixed point with 12 bits of fraction.
(def escape (cx cy) (x y xx yy n)
  (while (and (< n 32) (<= (+ xx yy) (<< 4 12)))
    (set y (+ (>> (* x y) 11) cy))
    (set x (+ (- xx yy) cx))
    (set xx (>> (* x x) 12))
    (set yy (>> (* y y) 12))
    (set n (+ n 1)))
  n)

(def main () (sum)
  (for (row 0 32)
    (for (column 0 48)
      (set sum (+ sum (escape (- (* column 256) 8192) (- (* row 256) 4096))))))
  (sys 1 sum))
