extern void reach_error(void);
int main(void) { int x = 3; if (x * x != 9) reach_error(); return 0; }
