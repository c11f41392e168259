// A counter that wraps around stays a multiple of its stride.
#include <assert.h>

int main(void) {
    unsigned offset = 0;
    while (__VERIFIER_nondet_bool())
        offset += 8;
    assert(offset % 8 == 0);
}
