// Each of THREADS threads adds one to a counter. Unsafe: the assertion is off by one.
#include <assert.h>
#include <pthread.h>

#ifndef THREADS
#define THREADS 5
#endif

int count;

void *worker(void *unused) {
    __VERIFIER_atomic_begin();
    count = count + 1;
    __VERIFIER_atomic_end();
    return NULL;
}

int main(void) {
    pthread_t thread;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, NULL, worker, NULL);
    assert(count < THREADS);
    return 0;
}
