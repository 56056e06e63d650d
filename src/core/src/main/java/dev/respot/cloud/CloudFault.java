package dev.respot.cloud;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A call to the cloud that failed. It says nothing about any machine. */
public final class CloudFault extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What the caller can do about it. */
  public enum Kind {
    /** The call may or may not have taken effect, and may work later. */
    TRANSIENT,
    /** Someone else wrote first, or the object was written too lately to write again. */
    CONFLICT,
    /** The caller lacks a permission, or the bucket does not exist: a person must act. */
    DENIED
  }

  private enum Detail {
    NONE,
    STALE_LISTING,
    OTHER_GENERATION
  }

  private final Kind kind;
  private final Detail detail;

  private CloudFault(Kind kind, String message, @Nullable Throwable cause, Detail detail) {
    super(message, cause);
    this.kind = kind;
    this.detail = detail;
  }

  public CloudFault(Kind kind, String message, @Nullable Throwable cause) {
    this(kind, message, cause, Detail.NONE);
  }

  public CloudFault(Kind kind, String message) {
    this(kind, message, null);
  }

  /** The object was replaced or deleted between the listing and the read. */
  public static CloudFault staleListing(ObjectUri uri) {
    return new CloudFault(
        Kind.TRANSIENT, uri + " changed since it was listed", null, Detail.STALE_LISTING);
  }

  public boolean isStaleListing() {
    return detail == Detail.STALE_LISTING;
  }

  /** A write's condition did not hold. Any other conflict may be only the limit on writes. */
  public static CloudFault otherGeneration(ObjectUri uri) {
    return new CloudFault(
        Kind.CONFLICT, uri + " was written by someone else", null, Detail.OTHER_GENERATION);
  }

  public boolean isOtherGeneration() {
    return detail == Detail.OTHER_GENERATION;
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
