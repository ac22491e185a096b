; prints 11275
; Puts 1,000 keys in a binary search tree, then sums the depths of its nodes.
(record node key left right)

(def insert (tree key) ()
  (cond
    ((not tree)
      (set tree (new node.size))
      (setv tree node.key key))
    ((< key (vec tree node.key)) (setv tree node.left (insert (vec tree node.left) key)))
    (else (setv tree node.right (insert (vec tree node.right) key))))
  tree)

(def depths (tree depth) ()
  (if tree
    (+ depth (depths (vec tree node.left) (+ depth 1)) (depths (vec tree node.right) (+ depth 1)))
    0))

(def main () (tree seed)
  (for (i 0 1000)
    (set seed (+ (* seed 1664525) 1013904223))
    (set tree (insert tree (>> seed 8))))
  (sys 1 (depths tree 1)))
