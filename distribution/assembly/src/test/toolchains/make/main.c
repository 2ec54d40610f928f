#include <stdio.h>
#include <stdlib.h>

int add(int one, int other);

int main(int count, char **words) {
  return count != 3 || printf("%d\n", add(atoi(words[1]), atoi(words[2]))) < 0;
}
