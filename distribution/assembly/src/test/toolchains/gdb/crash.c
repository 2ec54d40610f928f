static int read_from(const int *address) {
  return *address;
}

int main(void) {
  return read_from(0);
}
