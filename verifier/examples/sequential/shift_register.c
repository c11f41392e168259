// A five-bit shift register whose input bit alternates. After ten steps, its last two bits differ.
#include <assert.h>

int main(void) {
    _Bool b1 = __VERIFIER_nondet_bool(), b2 = __VERIFIER_nondet_bool();
    _Bool b3 = __VERIFIER_nondet_bool(), b4 = __VERIFIER_nondet_bool();
    _Bool b5 = __VERIFIER_nondet_bool();
    for (int step = 0; step < 10; step++) {
        b5 = b4;
        b4 = b3;
        b3 = b2;
        b2 = b1;
        b1 = !b1;
    }
    assert(!(b4 && b5));
}
