package dev.respot.base;

import static java.util.Objects.requireNonNull;

import java.util.List;

/** Input that will never work as it is. The message names the place, the fault and the fix. */
public final class BadInput extends RuntimeException {
  private static final long serialVersionUID = 1;

  public BadInput(String message) {
    super(message);
  }

  public BadInput(String message, Throwable cause) {
    super(message, cause);
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }

  /** The first, with the rest as its suppressed ones, so that a person can mend them together. */
  public static BadInput ofAll(List<BadInput> errors) {
    errors.stream().skip(1).forEach(errors.get(0)::addSuppressed);
    return errors.get(0);
  }
}
