// THREADS philosophers share as many forks. Safe: no two neighbours eat at once.
#include <assert.h>
#include <pthread.h>

#ifndef THREADS
#define THREADS 3
#endif

pthread_mutex_t forks[THREADS];
int eating[THREADS];

void *philosopher(void *argument) {
    int seat = *(int *)argument, next = (seat + 1) % THREADS;
    pthread_mutex_lock(&forks[seat]);
    pthread_mutex_lock(&forks[next]);
    eating[seat] = 1;
    assert(!eating[next]);
    eating[seat] = 0;
    pthread_mutex_unlock(&forks[next]);
    pthread_mutex_unlock(&forks[seat]);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    int seats[THREADS];
    for (int i = 0; i < THREADS; i++) {
        seats[i] = i;
        pthread_create(&threads[i], NULL, philosopher, &seats[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
