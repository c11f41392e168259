// In each round, main hands a new secret to THREADS threads in turn, and each sends it back.
// Unsafe: a thread lets main go on before it replies, so a reply can arrive a round late.
#include <assert.h>
#include <pthread.h>

#ifndef THREADS
#define THREADS 2
#endif

int to, from;

void *keeper(void *unused) {
    int message = to;
    to = 0;
    from = message;
    return NULL;
}

int main(void) {
    pthread_t thread;
    while (__VERIFIER_nondet_int()) {
        int secret = __VERIFIER_nondet_int();
        __VERIFIER_assume(secret > 0);
        for (int i = 0; i < THREADS; i++) {
            to = secret;
            pthread_create(&thread, NULL, keeper, NULL);
            while (to > 0) {}
        }
        int reply = from;
        if (reply > 0)
            assert(reply == secret);
    }
    return 0;
}
