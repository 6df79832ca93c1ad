/** The agent's unix socket from a command's side. It loads no Netty, so that commands start fast. */
@NullMarked
package org.jobtally.cli.client;

import org.jspecify.annotations.NullMarked;
