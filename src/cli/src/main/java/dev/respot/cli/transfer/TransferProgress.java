package dev.respot.cli.transfer;

import dev.respot.base.Sizes;
import dev.respot.cli.terminal.Terminal;

/** One line that counts bytes, on a terminal only. */
public final class TransferProgress implements AutoCloseable {
  private final Terminal terminal;
  private final String doing;
  private final long total;
  private long shownPercent = -1;

  public TransferProgress(Terminal terminal, String doing, long total) {
    this.terminal = terminal;
    this.doing = doing;
    this.total = total;
  }

  public synchronized void reached(long bytes) {
    long percent = 100 * bytes / Math.max(1, total);
    if (terminal.interactive() && percent > shownPercent) {
      shownPercent = percent;
      terminal.err().printf("\r\033[K%s: %d%% of %s", doing, percent, Sizes.format(total)).flush();
    }
  }

  @Override
  public synchronized void close() {
    if (shownPercent >= 0) {
      terminal.err().append("\r\033[K").flush();
    }
  }
}
