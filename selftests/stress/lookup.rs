// SPDX-License-Identifier: GPL-2.0-only
//! Prompts for numbers, and prints what is at each address.
use std::io::{stdin, stdout, Write};

#[inline(never)]
fn show(address: usize) {
    println!("{}", unsafe { std::ptr::read_volatile(address as *const u8) });
}

fn main() {
    let mut line = String::new();
    loop {
        print!("> ");
        stdout().flush().unwrap();
        line.clear();
        if stdin().read_line(&mut line).unwrap() == 0 {
            return;
        }
        match line.trim().parse() {
            Ok(address) => show(address),
            Err(_) if line.trim() == "panic" => panic!("on purpose"),
            Err(_) => println!("no number"),
        }
    }
}
