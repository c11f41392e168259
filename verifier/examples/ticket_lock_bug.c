// A ticket lock whose tickets are not drawn atomically. Unsafe: two threads can draw the same one.
#include <assert.h>
#include <pthread.h>

int next_ticket, now_serving, occupied;

void *customer(void *unused) {
    int ticket = next_ticket;
    next_ticket = ticket + 1;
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
