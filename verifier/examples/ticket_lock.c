// A ticket lock, used by any number of threads. Safe: no two are in the critical section at once.
#include <assert.h>
#include <pthread.h>

int next_ticket, now_serving, occupied;

void *customer(void *unused) {
    __VERIFIER_atomic_begin();
    int ticket = next_ticket++;
    __VERIFIER_atomic_end();
    while (now_serving != ticket) {}

    occupied = 1;
    assert(occupied == 1);
    occupied = 0;

    now_serving++;
    return NULL;
}

int main(void) {
    pthread_t thread;
    while (__VERIFIER_nondet_int())
        pthread_create(&thread, NULL, customer, NULL);
    return 0;
}
