// SPDX-License-Identifier: GPL-2.0-only

// Reads through a nil pointer for each line, which the runtime turns into a panic. It recovers from
// the first by itself, and not from the second.
package main

import (
	"bufio"
	"fmt"
	"os"
)

var nowhere *int

func lookUp(careful bool) {
	if careful {
		defer func() { fmt.Println("caught", recover() != nil) }()
	}
	fmt.Println(*nowhere)
}

func main() {
	lines := bufio.NewScanner(os.Stdin)
	for careful := true; lines.Scan(); careful = false {
		lookUp(careful)
	}
}
