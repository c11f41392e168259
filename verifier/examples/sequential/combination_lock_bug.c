// A lock that opens after six right guesses in a row, which random inputs do not find.
#include <assert.h>

int main(void) {
    unsigned stage = 0, secret = 41;
    for (;;) {
        if (__VERIFIER_nondet_uint() == secret) {
            stage++;
            secret = 3 * secret + 7;
        } else {
            stage = 0;
            secret = 41;
        }
        assert(stage < 6);
    }
}
