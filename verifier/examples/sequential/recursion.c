// Doubling by recursion, to any depth.
#include <assert.h>

int twice(int n) {
    return n == 0 ? 0 : twice(n - 1) + 2;
}

int main(void) {
    int n = __VERIFIER_nondet_int();
    __VERIFIER_assume(n >= 0);
    assert(twice(n) == n + n);
}
