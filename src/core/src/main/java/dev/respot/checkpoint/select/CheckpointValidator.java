package dev.respot.checkpoint.select;

import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.History;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.mirror.Version;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Doubt;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.FileSets;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Owners;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.save.Structure;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives verdicts on the candidates below one root, reading only those that it is asked about. A
 * save's own files and its framework's layout can prove it torn. Its name, the save before it and
 * the lack of a quiet point can only raise a doubt.
 */
public final class CheckpointValidator implements Layout.Neighbours {
  private final Mirror mirror;
  private final Discovery found;
  private final Owners owners;
  private final Siblings siblings = new Siblings(this);
  private final QuietPoints quietPoints = new QuietPoints(this);
  private final Pointers pointers = new Pointers(this);
  private final Map<Candidate, History> histories = new HashMap<>();
  private final Map<List<Object>, Verdict> ownVerdicts = new HashMap<>();
  private final IdentityHashMap<Save, Verdict> verdicts = new IdentityHashMap<>();
  private @Nullable List<Entry> onTheirWay;

  public CheckpointValidator(ObjectStore store, CheckpointSpec spec, Choice choice) {
    this(
        new Mirror(store, spec.uri(), choice.abandonedPeriods()),
        mirror -> Discovery.in(mirror, spec));
  }

  private CheckpointValidator(Mirror mirror, Function<Mirror, Discovery> search) {
    this.mirror = mirror;
    found = search.apply(mirror);
    owners = new Owners(found.candidates());
  }

  /** For a uri that may name a run's folder, or one checkpoint in it. */
  public static CheckpointValidator ofRunOrCheckpoint(
      ObjectStore store, ObjectUri uri, CheckpointSpec spec) {
    String path = uri.name().replaceFirst("/$", "");
    String name = Tree.nameOf(path);
    if (name.contains(".") || Names.lastNumber(name) != null) {
      Mirror parent =
          new Mirror(store, new ObjectUri(uri.bucket(), Tree.folderOf(path)), List.of());
      CheckpointValidator one =
          new CheckpointValidator(parent, mirror -> Discovery.named(mirror, name, spec));
      if (one.candidates().stream()
          .anyMatch(
              c -> !c.isFolder() || Series.isNamedLikeSave(c) || one.layout().namesProveSteps())) {
        return one;
      }
    }
    return new CheckpointValidator(store, spec.withUri(uri), Choice.NEWEST);
  }

  public Mirror mirror() {
    return mirror;
  }

  @Override
  public Tree tree() {
    return mirror.tree();
  }

  public Layout layout() {
    return found.layout();
  }

  public Discovery found() {
    return found;
  }

  public Owners owners() {
    return owners;
  }

  public Siblings siblings() {
    return siblings;
  }

  public QuietPoints quietPoints() {
    return quietPoints;
  }

  public Pointers pointers() {
    return pointers;
  }

  /** In no order; see {@link Ranking}. */
  @Override
  public List<Candidate> candidates() {
    return found.candidates();
  }

  /** Whether the trainer had it when its last attempt ended, as far as is known. */
  public boolean isPresent(Candidate candidate) {
    return mirror.latest().map(state -> candidate.in(state).anyMatch(Entry::hasBytes)).orElse(true);
  }

  /** The finished files of the latest state that have yet to arrive. */
  public List<Entry> onTheirWay() {
    if (onTheirWay == null) {
      onTheirWay =
          mirror.latest().stream()
              .flatMap(FolderState::entries)
              .filter(entry -> entry.isFinished() && mirror.isOnItsWay(entry))
              .filter(
                  entry -> !Names.isInTemporary(entry.path()) && !Names.isSentinel(entry.path()))
              .toList();
    }
    return onTheirWay;
  }

  public History history(Candidate candidate) {
    return histories.computeIfAbsent(candidate, key -> key.history(mirror));
  }

  /** On each version of the candidate, newest first, each judged only when it is reached. */
  public Stream<Verdict> verdicts(Candidate candidate) {
    return ownVerdicts(candidate)
        .map(own -> own.isWhole() ? verdicts.computeIfAbsent(own.save(), this::inContext) : own);
  }

  @Override
  public Optional<Save> newestWhole(Candidate candidate) {
    return verdicts(candidate).filter(Verdict::isWhole).findFirst().map(Verdict::save);
  }

  /** As {@link #verdicts}, by each version's own files alone. */
  public Stream<Verdict> ownVerdicts(Candidate candidate) {
    return history(candidate)
        .versions()
        .map(
            version ->
                ownVerdicts.computeIfAbsent(
                    List.of(candidate, version), key -> onItsOwn(candidate, version)));
  }

  private Verdict onItsOwn(Candidate candidate, Version version) {
    Save save = new Save(tree().store(), candidate, version);
    try {
      requireUploaded(save);
      if (layout().namesProveSteps()) {
        ofFramework(() -> requireFinalNames(save));
      }
      if (layout().listsFiles() && !layout().vouchesFor(save)) {
        layout().check().accept(save); // It will miss its marker, before any file is opened.
      }
      Structure.check(save);
      requireClosed(save);
      layout().check().accept(save);
      if (layout().namesProveSteps()) {
        ofFramework(() -> FileSets.requireCountedShards(save));
      } else {
        requireFinalNames(save);
        FileSets.requireCountedShards(save);
      }
      if (layout().namesProveSteps() && candidate.step() != null) {
        save.noteStep(candidate.step(), candidate.name());
      }
      return Verdict.whole(save);
    } catch (Torn torn) {
      return Verdict.torn(save, torn);
    } catch (Doubt doubt) {
      return Verdict.doubted(save, doubt);
    }
  }

  /** What is a guess about anybody's names is proof about those that a framework gives. */
  private static void ofFramework(Runnable check) {
    try {
      check.run();
    } catch (Doubt doubt) {
      throw new Torn(doubt.why());
    }
  }

  /** A file that its own structure shows to be whole may be one that was just never closed. */
  private static void requireClosed(Save save) {
    Stream.ofNullable(save.version().seenIn())
        .flatMap(save.candidate()::in)
        .filter(Entry::open)
        .map(entry -> save.nameOf(entry.path()))
        .filter(name -> !save.isVerified(name) && FileKind.of(name) != FileKind.REPORT)
        .filter(name -> !Names.isInTemporary(name))
        .findFirst()
        .ifPresent(
            name -> {
              throw new Torn("the trainer was still writing " + name);
            });
  }

  private Verdict inContext(Save save) {
    if (isReportedFinished(save)) {
      return Verdict.whole(save);
    }
    try {
      boolean isFirst = !siblings.compare(save);
      quietPoints.check(save, isFirst);
      return siblings
          .whyOnlyWeights(save, isFirst)
          .map(why -> Verdict.of(save, Verdict.Grade.NO_CHECKPOINT, why))
          .orElseGet(() -> Verdict.whole(save));
    } catch (Doubt doubt) {
      return Verdict.doubted(save, doubt);
    } catch (Torn torn) {
      return Verdict.torn(save, torn);
    }
  }

  /** In a gang, the hook's word may come before another member has listed its part of a folder. */
  private boolean isReportedFinished(Save save) {
    FolderState state = save.version().seenIn();
    long written = ChronoUnit.NANOS.between(Instant.EPOCH, save.time());
    return state != null
        && save.isChecked()
        && mirror.hookSaves().at(save.candidate().path()).isPresent()
        && (!save.candidate().isFolder() || state.memberNotQuietSince(written).isEmpty());
  }

  private void requireUploaded(Save save) {
    Version version = save.version();
    if (version.flaw() != null) {
      throw new Torn(version.flaw());
    }
    for (String path : version.missing()) {
      String name = save.nameOf(path);
      if (FileKind.of(name) != FileKind.REPORT && !Names.isInTemporary(name)) {
        throw new Torn(Version.didNotArrive(path));
      }
    }
  }

  /** Trainers show that a save is under way by its name, or by a file in it or beside it. */
  private void requireFinalNames(Save save) {
    Candidate candidate = save.candidate();
    boolean isCustom = layout().name().equals(CheckpointSpec.CUSTOM);
    Doubt.unless(
        isCustom || !Names.isTemporary(candidate.name()), "it still has its temporary name");
    boolean isMarked = isCustom || layout().vouchesFor(save);
    for (String name :
        Stream.concat(save.names().stream(), save.version().missing().stream().map(save::nameOf))
            .toList()) {
      boolean isUnderWay =
          Names.isInTemporary(name) && !isMarked && !save.has(Names.finalName(name));
      Doubt.unless(!isUnderWay && (isCustom || !Names.isSentinel(name)), name + " is still there");
    }
    String beside = candidate.path().replaceFirst("\\.ckpt$", "") + "-unfinished";
    FolderState state = save.version().seenIn();
    // An agent that records no states leaves in the bucket what the trainer deletes.
    boolean isFlagged =
        state != null
            ? state.has(beside)
            : mirror.current(beside).filter(flag -> !flag.isUploaded()).isPresent();
    Doubt.unless(!isFlagged, Tree.nameOf(beside) + " is still there");
  }
}
