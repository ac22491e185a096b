; The factorial of a digit: docs/architecture.md follows one of its calls, cycle by cycle.
; input: 1
; prints: 1
(def factorial (n) ()
  (if n (* n (factorial (- n 1))) 1))

(def main () () (sys 1 (factorial (- (sys 3) 48))))
