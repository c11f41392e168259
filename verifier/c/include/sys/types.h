#pragma once
#include <stddef.h>
typedef int pid_t;
typedef long off_t, ssize_t, time_t;
