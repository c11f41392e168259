#pragma once
#include <stddef.h>
#define PTHREAD_MUTEX_INITIALIZER {0}
#define PTHREAD_COND_INITIALIZER {0}
#define PTHREAD_RWLOCK_INITIALIZER {0}
typedef unsigned long pthread_t;
typedef int pthread_cond_t, pthread_mutex_t;
typedef struct opaque pthread_attr_t, pthread_barrier_t, pthread_key_t,
    pthread_mutexattr_t, pthread_rwlock_t, pthread_spinlock_t;
