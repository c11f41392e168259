#pragma once
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
static int abs(int n) { return n < 0 ? -n : n; }
static long labs(long n) { return n < 0 ? -n : n; }
static long long llabs(long long n) { return n < 0 ? -n : n; }
