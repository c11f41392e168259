// Peterson's lock for two threads. Safe under sequential consistency.
#include <assert.h>
#include <pthread.h>

int left_wants, right_wants, turn, owner;

void *left(void *unused) {
    while (1) {
        left_wants = 1;
        turn = 2;
        while (right_wants && turn == 2) {}
        owner = 1;
        assert(owner == 1);
        left_wants = 0;
    }
}

void *right(void *unused) {
    while (1) {
        right_wants = 1;
        turn = 1;
        while (left_wants && turn == 1) {}
        owner = 2;
        assert(owner == 2);
        right_wants = 0;
    }
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, left, NULL);
    pthread_create(&second, NULL, right, NULL);
    return 0;
}
