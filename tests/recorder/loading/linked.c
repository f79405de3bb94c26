void make_the_calls(void);

int main(void) { make_the_calls(); }
