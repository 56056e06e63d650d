package dev.respot.checkpoint;

import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Save;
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
final class Pruning {
  static final int MAX_DELETES = 500;

  private static final int MAX_EXAMINED = 2000;
  private static final int POINTERS_KEPT = 20;

  private final Judge judge;
  private final CheckpointSpec spec;
  private final Choice choice;
  private final Selection chosen;
  private final Set<ObjectUri> needed;
  private final Map<ObjectUri, ObjectInfo> deleted = new LinkedHashMap<>();

  Pruning(Judge judge, CheckpointSpec spec, Choice choice) {
    this.judge = judge;
    this.spec = spec;
    this.choice = choice;
    chosen = Selection.of(judge, choice);
    needed =
        chosen.files().values().stream()
            .map(copy -> copy.object().uri())
            .collect(Collectors.toSet());
  }

  List<ObjectInfo> choose() {
    if (spec.keep() != null) {
      beyondKeep(Math.max(1, spec.keep()));
    }
    new Outdated(chosen, choice)
        .objects()
        .filter(object -> !needed.contains(object.uri()))
        .limit(MAX_DELETES)
        .toList()
        .forEach(this::delete);
    judge.layout().pointer().ifPresent(this::oldPointers);
    return List.copyOf(deleted.values());
  }

  private void beyondKeep(int keep) {
    Save resume = chosen.save();
    if (resume == null) {
      return;
    }
    Save last = null;
    int whole = 0;
    for (Candidate candidate :
        series(resume.candidate()).stream().limit(keep + MAX_EXAMINED).toList()) {
      if (deleted.size() >= MAX_DELETES) {
        return;
      } else if (whole < keep) {
        Optional<Save> save =
            judge
                .verdicts(candidate)
                .filter(
                    verdict ->
                        verdict.isWhole()
                            && choice.objectionTo(verdict.save(), judge.mirror()) == null)
                .map(Verdict::save)
                .filter(this::standsAlone)
                .findFirst();
        if (save.isPresent()) {
          last = save.get();
          whole++;
        }
      } else if (last != null && isSuperseded(candidate, last)) {
        delete(candidate);
      }
    }
  }

  /** What keep counts and deletes. A last.ckpt has no step; another folder may be another run's. */
  private List<Candidate> series(Candidate resume) {
    List<Candidate> numbered =
        judge.candidates().stream()
            .filter(
                c ->
                    c.step() != null
                        && c.parent().equals(resume.parent())
                        && c.kind() != FileKind.OTHER)
            .toList();
    // A save that is kept for its score stays, unless the trainer makes no other kind.
    List<Candidate> periodic = numbered.stream().filter(c -> !c.isBest()).toList();
    return new Ranking(judge, save -> true).newestFirst(periodic.isEmpty() ? numbered : periodic);
  }

  /** A save counts towards keep only if it will still be whole when its siblings are gone. */
  private boolean standsAlone(Save save) {
    try {
      judge.siblings().checkFirst(save);
      judge.quietPoints().check(save, true);
      return judge.siblings().whyOnlyWeights(save, true).isEmpty();
    } catch (Torn torn) {
      return false;
    }
  }

  /** After a step back, the trainer writes low numbers that are newer than the high ones. */
  private boolean isSuperseded(Candidate candidate, Save oldestKept) {
    Mirror mirror = judge.mirror();
    return judge.history(candidate).copies().stream()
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

  private void delete(Candidate candidate) {
    int start = candidate.base().length();
    judge.history(candidate).copies().stream()
        .sorted(
            Comparator.comparing(
                    (Copy copy) -> !judge.layout().isMarker(copy.path().substring(start)))
                .thenComparing(Copy::arrived))
        .forEach(copy -> delete(copy.object()));
  }

  /** Each attempt may get one. A machine that is booting needs one of the latest. */
  private void oldPointers(Pointer pointer) {
    Save save = chosen.save();
    judge.tree().below(Pointer.FOLDER).stream()
        .sorted(Comparator.comparing(ObjectInfo::created).reversed())
        .skip(POINTERS_KEPT)
        .filter(
            object ->
                save != null && !object.uri().equals(pointer.uri(judge.tree(), save.candidate())))
        .forEach(this::delete);
  }

  private void delete(ObjectInfo object) {
    if (deleted.size() < MAX_DELETES) {
      deleted.putIfAbsent(object.uri(), object);
    }
  }
}
