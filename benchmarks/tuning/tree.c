struct node {
    int key;
    struct node *left, *right;
} pool[1000], *next = pool;

struct node *insert(struct node *tree, int key) {
    if (!tree) {
        tree = next++;
        tree->key = key;
    } else if (key < tree->key) tree->left = insert(tree->left, key);
    else tree->right = insert(tree->right, key);
    return tree;
}

int depths(struct node *tree, int depth) {
    return tree ? depth + depths(tree->left, depth + 1) + depths(tree->right, depth + 1) : 0;
}

int run(int zero) {
    struct node *tree = 0;
    unsigned seed = zero;
    for (int i = 0; i < 1000; i++) {
        seed = seed * 1664525 + 1013904223;
        tree = insert(tree, (int)seed >> 8);
    }
    return depths(tree, 1);
}
