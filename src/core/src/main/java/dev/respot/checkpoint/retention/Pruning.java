package dev.respot.checkpoint.retention;

import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.HookSaves;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.restore.Moment;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Doubt;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Position;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.ProvenCheckpoint;
import dev.respot.checkpoint.select.Ranking;
import dev.respot.checkpoint.select.Selection;
import dev.respot.checkpoint.select.Verdict;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Chooses one bounded round of deletions. Whatever it leaves, the next round takes. */
public final class Pruning {
  static final int MAX_DELETES = 5000;

  private static final int MAX_EXAMINED = 2000;
  private static final int POINTERS_KEPT = 20;

  private final CheckpointValidator validator;
  private final CheckpointSpec spec;
  private final Choice choice;
  private final Selection chosen;
  private final Moment moment;
  private final Set<ObjectUri> needed;
  private final Map<ObjectUri, ObjectInfo> markers = new LinkedHashMap<>();
  private final Map<ObjectUri, ObjectInfo> files = new LinkedHashMap<>();

  public Pruning(Selection chosen, Moment moment, CheckpointSpec spec, Choice choice) {
    this.validator = chosen.validator();
    this.spec = spec;
    this.choice = choice;
    this.chosen = chosen;
    this.moment = moment;
    needed =
        chosen.files().values().stream()
            .map(copy -> copy.object().uri())
            .collect(Collectors.toSet());
  }

  public Deletions choose() {
    Integer keep = spec.keep();
    if (keep != null) {
      chosen.proven().ifPresent(proven -> beyondKeep(proven, Math.max(1, keep)));
    }
    OutdatedCopies outdated = new OutdatedCopies(chosen, moment, choice, keep);
    outdated.files().stream().filter(object -> !isProtected(object.uri())).forEach(this::delete);
    validator.layout().pointer().ifPresent(this::oldPointers);
    // The states show what the trainer deleted, so they stay until all of that has gone.
    List<ObjectInfo> notes =
        isFull() ? List.of() : outdated.notes().stream().limit(MAX_DELETES).toList();
    return new Deletions(List.copyOf(markers.values()), List.copyOf(files.values()), notes);
  }

  private void beyondKeep(ProvenCheckpoint resume, int keep) {
    ProvenCheckpoint model = resume;
    Save last = null;
    int whole = 0;

    for (Candidate candidate :
        series(resume).stream()
            .filter(this::countsTowardsKeep)
            .limit(keep + MAX_EXAMINED)
            .toList()) {
      if (isFull()) {
        return;
      } else if (whole < keep) {
        Optional<ProvenCheckpoint> save =
            validator
                .verdicts(candidate)
                .filter(
                    verdict ->
                        verdict.isWhole()
                            && choice.objectionTo(verdict.save(), validator.mirror()) == null)
                .map(Verdict::save)
                .filter(this::standsAlone)
                .findFirst()
                .flatMap(found -> ProvenCheckpoint.of(validator, found));
        if (save.isPresent()) {
          model = last == null ? save.get() : model;
          last = save.get().save();
          whole++;
        }
      } else if (last != null
          && isSuperseded(candidate, last)
          && isCheckpointOrTorn(candidate, last)) {
        delete(candidate, model);
      }
    }
  }

  /**
   * What keep counts and deletes: the resumed save's series, or that which a last.pt stands for.
   */
  private List<Candidate> series(ProvenCheckpoint resume) {
    Candidate own = resume.save().candidate();
    Optional<ProvenCheckpoint> numbered =
        own.step() != null
            ? Optional.of(resume)
            : chosen.present().stream()
                .filter(other -> other.step() != null && other.parent().equals(own.parent()))
                .sorted(Comparator.comparing(Candidate::isBest))
                .limit(Ranking.MAX_UNNUMBERED)
                .flatMap(
                    other ->
                        validator
                            .newestWhole(other)
                            .flatMap(it -> ProvenCheckpoint.of(validator, it))
                            .stream())
                .findFirst();
    return new Ranking(validator, save -> true)
        .newestFirst(
            numbered.stream()
                .flatMap(one -> validator.candidates().stream().filter(one::covers))
                .toList());
  }

  /** The hook deletes its own saves, and each of a script's trainers needs its last. */
  private boolean countsTowardsKeep(Candidate candidate) {
    HookSaves hook = validator.mirror().hookSaves();
    String path = candidate.path();
    return !hook.isExtra(path)
        && !(hook.isOfEarlierTrainer(path) && hook.lastOfEachTrainer().contains(path));
  }

  /** Weights alone may be named like the checkpoints beside them, and so may other runs' ends. */
  private boolean isCheckpointOrTorn(Candidate older, Save kept) {
    return validator.layout().listsFiles()
        || validator
            .ownVerdicts(older)
            .limit(1)
            .allMatch(
                it ->
                    it.mayBeWithheld()
                        || (ProvenCheckpoint.of(validator, it.save()).isPresent()
                            && !isLevelWith(it.save(), kept)
                            && !(kept.hasOptimizer() && it.save().lacksOptimizer())));
  }

  private static boolean isLevelWith(Save older, Save kept) {
    Position position = older.position();
    return position.step() != null && position.compare(kept.position()).orElse(-1) == 0;
  }

  /** A save counts towards keep only if it will still be whole when its siblings are gone. */
  private boolean standsAlone(Save save) {
    try {
      validator.siblings().checkFirst(save);
      validator.quietPoints().check(save, true);
      return validator.siblings().whyOnlyWeights(save, true).isEmpty();
    } catch (Torn | Doubt e) {
      return false;
    }
  }

  /** After a step back, the trainer writes low numbers that are newer than the high ones. */
  private boolean isSuperseded(Candidate candidate, Save oldestKept) {
    Mirror mirror = validator.mirror();
    // Another version_K whose steps are no lower holds a fold, and not an earlier attempt.
    Candidate kept = oldestKept.candidate();
    return (candidate.parent().equals(kept.parent()) || candidate.number() < kept.number())
        && validator.history(candidate).copies().stream()
            .noneMatch(
                copy ->
                    (copy.time().isAfter(oldestKept.time())
                            && FileKind.of(copy.path()) != FileKind.REPORT)
                        || !mirror.isAccountedFor(copy)
                        || mirror.isAbandoned(copy.arrived())
                        || isProtected(copy.object().uri()));
  }

  private boolean isProtected(ObjectUri uri) {
    ObjectUri startFrom = spec.startFrom();
    if (needed.contains(uri)) {
      return true;
    } else if (startFrom == null || !startFrom.bucket().equals(uri.bucket())) {
      return false;
    }
    String origin = startFrom.name().replaceFirst("/$", "");
    boolean aboveRoot =
        !startFrom.asFolder().equals(spec.uri().asFolder())
            && spec.uri().name().startsWith(startFrom.asFolder().name());
    String below = origin.isEmpty() ? "" : Pattern.quote(origin) + "[/.]";
    return !aboveRoot && (uri.name() + "/").matches("(?s)" + below + ".*");
  }

  private void delete(Candidate candidate, ProvenCheckpoint model) {
    int start = candidate.base().length();
    for (Copy copy : validator.history(candidate).copies()) {
      if (validator.layout().isMarker(copy.path().substring(start))) {
        markers.put(copy.object().uri(), copy.object());
      } else if (model.owns(candidate, copy.path())) {
        files.put(copy.object().uri(), copy.object());
      }
    }
  }

  /** Each attempt may get one. A machine that is booting needs one of the latest. */
  private void oldPointers(Pointer pointer) {
    Save save = chosen.save();
    validator.tree().below(Pointer.FOLDER).stream()
        .sorted(Comparator.comparing(ObjectInfo::created).reversed())
        .skip(POINTERS_KEPT)
        .filter(
            object ->
                save != null
                    && !object.uri().equals(pointer.uri(validator.tree(), save.candidate())))
        .forEach(this::delete);
  }

  private void delete(ObjectInfo object) {
    if (!isFull() && !markers.containsKey(object.uri())) {
      files.putIfAbsent(object.uri(), object);
    }
  }

  private boolean isFull() {
    return markers.size() + files.size() >= MAX_DELETES;
  }
}
