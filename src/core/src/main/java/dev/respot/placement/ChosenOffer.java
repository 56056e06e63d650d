package dev.respot.placement;

/** An offer to ask the cloud for, and the reason in one sentence. */
public record ChosenOffer(Offer offer, String why) {
  public Placement placement() {
    return offer.placed(why);
  }
}
