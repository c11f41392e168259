// Two ways to count the ones in a byte agree.
#include <assert.h>

int main(void) {
    unsigned char byte = __VERIFIER_nondet_uchar();
    unsigned pairs = (byte & 0x55) + (byte >> 1 & 0x55);
    unsigned nibbles = (pairs & 0x33) + (pairs >> 2 & 0x33);
    unsigned count = 0;
    for (unsigned rest = byte; rest; rest &= rest - 1)
        count++;
    assert(count == (nibbles & 15) + (nibbles >> 4));
}
