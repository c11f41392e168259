// In each round, main hands a new secret to THREADS threads in turn, and each sends it back.
// Safe: a thread replies before it lets main go on, so no reply is left over from an old round.
// With THREADS 0, a round has any number of threads.
#include <assert.h>
#include <pthread.h>

#ifndef THREADS
#define THREADS 0
#endif

int to, from;

void *keeper(void *unused) {
    int message = to;
    from = message;
    to = 0;
    return NULL;
}

int main(void) {
    pthread_t thread;
    while (__VERIFIER_nondet_int()) {
        int secret = __VERIFIER_nondet_int();
        int threads = THREADS ? THREADS : __VERIFIER_nondet_int();
        __VERIFIER_assume(secret > 0 && threads > 0);
        for (int i = 0; i < threads; i++) {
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
