double acos(), asin(), atan(), atan2(), cbrt(), ceil(), cos(), cosh(), exp(), exp2(), fabs(),
    floor(), fmax(), fmin(), fmod(), hypot(), ldexp(), log(), log10(), log2(), pow(), round(),
    sin(), sinh(), sqrt(), tan(), tanh(), trunc();
float ceilf(), expf(), fabsf(), floorf(), logf(), powf(), roundf(), sqrtf();
