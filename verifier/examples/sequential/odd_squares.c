// The first n odd numbers add up to n squared: a quadratic invariant.
#include <assert.h>

int main(void) {
    int n = __VERIFIER_nondet_int(), sum = 0;
    __VERIFIER_assume(0 <= n && n <= 30000);
    for (int i = 0; i < n; i++)
        sum += 2 * i + 1;
    assert(sum == n * n);
}
