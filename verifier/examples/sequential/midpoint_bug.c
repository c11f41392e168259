// The midpoint of binary search: the sum of two unsigned bounds wraps around.
#include <assert.h>

int main(void) {
    unsigned low = __VERIFIER_nondet_uint(), high = __VERIFIER_nondet_uint();
    __VERIFIER_assume(low <= high);
    unsigned middle = (low + high) / 2;
    assert(low <= middle && middle <= high);
}
