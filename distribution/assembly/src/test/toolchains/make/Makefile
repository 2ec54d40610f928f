check: sum
	./sum 19 23 >result

sum: main.o add.o
	$(CC) -o $@ $^
