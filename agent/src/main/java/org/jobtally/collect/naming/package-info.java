/** From what the kernel calls a process to what a person would call the program. */
@NullMarked
package org.jobtally.collect.naming;

import org.jspecify.annotations.NullMarked;
