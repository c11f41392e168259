// The same functions are called again and again, which suits block-abstraction memoization.
#include <assert.h>

int held;

void acquire(void) { assert(!held); held = 1; }
void release(void) { assert(held); held = 0; }
void write_page(void) { acquire(); if (__VERIFIER_nondet_bool()) { release(); acquire(); } release(); }
void write_block(void) { write_page(); write_page(); write_page(); write_page(); }
void write_file(void) { write_block(); write_block(); write_block(); write_block(); }
void write_folder(void) { write_file(); write_file(); write_file(); write_file(); }

int main(void) {
    write_folder();
    write_folder();
    assert(!held);
}
