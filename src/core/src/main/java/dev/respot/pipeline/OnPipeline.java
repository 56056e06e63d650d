package dev.respot.pipeline;

import static java.util.Objects.requireNonNull;

import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.command.Command.PipelineRequest;
import dev.respot.deployment.Settings;
import dev.respot.pipeline.PipelineStore.Stored;
import dev.respot.ports.Ports;
import dev.respot.reconcile.ReconcileLoop;
import dev.respot.store.Stores;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Answers commands to pipelines. A command is saved as a whole before any task hears of it, and the
 * next one waits until {@link PipelineAdvance} has taken it to them all. Only a cancel does not
 * wait.
 */
public record OnPipeline(Ports ports, Settings settings, ReconcileLoop loop) {
  /** Every delivery of a command gets the first one's answer. */
  private record Answer(@Nullable PipelineRecord record, @Nullable String refusal) {}

  public void answer(PipelineRequest request) {
    try {
      Stored old = pipelines().load(request.pipeline()).orElse(null);
      PipelineRecord record = old == null ? null : old.record();
      // The record is read first: a command's receipt is written before the record forgets its id.
      if ((record != null && record.lastCommand().equals(request.id()))
          || stores().receipts().has(request.id())) {
        new PipelineAdvance(ports, settings, loop).advance(request.pipeline());
      } else if (!request.basis().equals(PipelineRecord.basisOf(record))) {
        refuse(
            request,
            "pipeline " + request.pipeline() + " changed before this command arrived; run it again",
            true);
      } else if (record != null
          && record.pending() != null
          && request.verb() != Command.Verb.CANCEL) {
        new PipelineAdvance(ports, settings, loop).retry(request, record);
      } else {
        accept(request, old);
      }
    } catch (BadInput damaged) {
      refuse(request, damaged.getMessage(), false);
    } catch (CloudFault fault) {
      if (fault.kind() != CloudFault.Kind.CONFLICT) {
        throw fault;
      }
      loop.defer(request);
    }
  }

  private void accept(PipelineRequest request, @Nullable Stored old) {
    Answer own;
    try {
      own =
          new Answer(
              new PipelinePlanning(ports, settings, stores(), request)
                  .plan(old == null ? null : old.record()),
              null);
    } catch (BadInput e) {
      own = new Answer(null, e.getMessage());
    }
    ObjectUri uri = settings.paths().receipt(request.id() + ".answer");
    Answer first = stores().documentStore().first(uri, own, Answer.class);
    if (first.record() == null) {
      refuse(request, requireNonNull(first.refusal()), false);
    } else {
      if (old != null && old.record().pending() != null) {
        stores().receipts().accept(old.record().lastCommand(), PipelineAdvance.ACCEPTED);
      }
      Stored saved = pipelines().save(first.record(), old);
      new PipelineAdvance(ports, settings, loop).advance(saved);
    }
  }

  private void refuse(PipelineRequest request, String why, boolean isStale) {
    Map<String, String> fields =
        Map.of("pipeline", request.pipeline(), "verb", request.verb().name());
    stores().receipts().refuse(request.id(), why, isStale, fields);
  }

  private Stores stores() {
    return loop.stores();
  }

  private PipelineStore pipelines() {
    return PipelineStore.of(ports, settings);
  }
}
