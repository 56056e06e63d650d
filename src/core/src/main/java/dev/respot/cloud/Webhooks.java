package dev.respot.cloud;

/**
 * The port to users' webhooks, each named by the secret that holds its URL. Nothing that it throws
 * holds any part of a URL. A {@link BadInput} says what a person must mend.
 */
public interface Webhooks {
  /** Reads the secret and checks its URL, without calling that. */
  void check(String secret);

  /**
   * Tries a few times, and then throws a {@link CloudFault}: a denial if the secret may not be
   * read.
   */
  void post(String secret, String text);
}
