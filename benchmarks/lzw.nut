; prints 626469
; Compresses 4,000 letters with LZW, whose dictionary is a hash table, and sums the codes.
(const SLOTS 2048)
(const CODES 1500)
(array keys SLOTS)
(array codes SLOTS)

(def find (key) (slot)
  (set slot (& (>> (* key 40503) 4) (- SLOTS 1)))
  (while (and (vec codes slot) (!= (vec keys slot) key))
    (set slot (& (+ slot 1) (- SLOTS 1))))
  slot)

(def main () (seed prefix next sum letter key slot)
  (set next 256)
  (for (i 0 4000)
    (set seed (+ (* seed 1103515245) 12345))
    (set letter (+ 'a' (& (>> seed 16) (>> seed 22) 7)))
    (set key (| (<< prefix 8) letter))
    (set slot (find key))
    (cond
      ((vec codes slot) (set prefix (vec codes slot)))
      (else
        (when (< next CODES)
          (setv keys slot key)
          (setv codes slot next)
          (set next (+ next 1)))
        (set sum (+ sum prefix))
        (set prefix letter))))
  (sys 1 (+ sum prefix)))
