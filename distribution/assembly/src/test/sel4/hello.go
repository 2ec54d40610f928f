// The smallest Go program. Its runtime starts threads before main runs.
package main

func main() { println("hello") }
