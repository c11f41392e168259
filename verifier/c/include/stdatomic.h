#pragma once
typedef struct opaque atomic_bool, atomic_flag, atomic_int, atomic_long, atomic_uint, atomic_ulong;
