#pragma once
#include <stddef.h>
#define EOF (-1)
typedef struct file FILE;
extern FILE *stdin, *stdout, *stderr;
