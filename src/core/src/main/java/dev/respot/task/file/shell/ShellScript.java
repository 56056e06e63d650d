package dev.respot.task.file.shell;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Enough of a shell script's structure to find a place for arguments in it. Any text can be read.
 *
 * @param parameters the arguments of its own that it expands: a number, {@code @} or {@code *}
 * @param isSound every quote and bracket is closed
 */
record ShellScript(List<ShellCommand> commands, Set<String> parameters, boolean isSound) {
  private static final Pattern COMMENT = Pattern.compile("#[^\\n]*+");
  private static final Pattern LINE = Pattern.compile("[^\\n]*+\\n?");
  private static final Pattern FUNCTION = Pattern.compile("\\([ \\t]*+\\)");
  private static final Pattern REDIRECTION =
      Pattern.compile("\\d*+(?:<<[<-]?|<[&>]|>[>&|]|[<>](?!\\())|&>>?");
  private static final Pattern OPERATOR = Pattern.compile("&&|\\|[|&]?|[;&)\\n]|\\((?!\\()");
  private static final Set<String> KEYWORDS =
      Set.of("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "time");
  private static final Pattern NO_PROGRAM = Pattern.compile("(?s)for|select|\\[\\[|\\(\\(.*");

  static ShellScript parse(String text) {
    return new Parser(new ShellScanner(text)).parse();
  }

  boolean hasSeveralLines() {
    return commands.stream().map(ShellCommand::line).distinct().count() > 1;
  }

  private static final class Parser {
    private final ShellScanner scanner;
    private final List<ShellCommand> commands = new ArrayList<>();
    private final Set<String> parameters = new HashSet<>();
    private final List<ShellWord> words = new ArrayList<>();
    private final List<ShellWord> hereDocuments = new ArrayList<>();

    /** For each open block, whether it is a function's body. */
    private final Deque<Boolean> blocks = new ArrayDeque<>();

    private boolean expectsBody;
    private boolean isContinued;
    private int openCases;
    private int end;
    private int line;
    private int pipeline;

    Parser(ShellScanner scanner) {
      this.scanner = scanner;
    }

    ShellScript parse() {
      for (scanner.skipBlanks(); scanner.hasMore(); scanner.skipBlanks()) {
        token();
      }
      endCommand();
      return new ShellScript(commands, parameters, scanner.isSound());
    }

    private void token() {
      if (scanner.take(COMMENT) != null) {
        return;
      } else if (scanner.take(FUNCTION) != null) {
        words.clear();
        expectsBody = true;
        return;
      }
      String redirection = scanner.take(REDIRECTION);
      String operator = redirection == null ? scanner.take(OPERATOR) : null;
      if (redirection != null) {
        scanner.skipBlanks();
        ShellWord target = read();
        if (redirection.matches("\\d*<<-?")) {
          hereDocuments.add(target);
        }
      } else if (operator == null) {
        word(read());
      } else if (!isInTest()) {
        operator(operator);
      }
    }

    private ShellWord read() {
      ShellWord word = scanner.word();
      expands(List.copyOf(word.parameters()));
      end = scanner.offset();
      isContinued = false;
      return word;
    }

    private void expands(List<String> names) {
      if (!blocks.contains(true)) { // A function has arguments of its own.
        parameters.addAll(names);
      }
    }

    private void word(ShellWord word) {
      String first = words.isEmpty() ? word.value() : "";
      switch (first) {
        case "{" -> open();
        case "}" -> blocks.poll();
        case "esac" -> openCases = Math.max(0, openCases - 1);
        case "function" -> {
          scanner.skipBlanks();
          read();
          expectsBody = true;
        }
        default -> {
          openCases += first.equals("case") ? 1 : 0;
          if (!KEYWORDS.contains(first)) {
            words.add(word);
          }
        }
      }
    }

    /** Between {@code [[} and {@code ]]}, operators end nothing. */
    private boolean isInTest() {
      return !words.isEmpty()
          && words.get(0).value().equals("[[")
          && !words.get(words.size() - 1).value().equals("]]");
    }

    private void operator(String operator) {
      endCommand();
      if (operator.equals("\n")) {
        hereDocuments.forEach(this::skipHereDocument);
        hereDocuments.clear();
        line += isContinued ? 0 : 1;
        pipeline += isContinued ? 0 : 1;
        return;
      }
      isContinued = operator.startsWith("|") || operator.equals("&&");
      pipeline += operator.matches("\\|&?") ? 0 : 1;
      if (openCases == 0 && operator.equals("(")) {
        open();
      } else if (openCases == 0 && operator.equals(")")) {
        blocks.poll();
      }
    }

    private void open() {
      blocks.push(expectsBody);
      expectsBody = false;
    }

    private void skipHereDocument(ShellWord delimiter) {
      boolean isLiteral =
          delimiter.origins().stream().anyMatch(each -> each.quotes() != ShellWord.Quotes.NONE);
      while (scanner.hasMore()) {
        String text = String.valueOf(scanner.take(LINE));
        if (text.strip().equals(delimiter.value())) {
          return;
        } else if (!isLiteral) {
          expands(ShellScanner.parametersIn(text));
        }
      }
    }

    private void endCommand() {
      if (!words.isEmpty()) {
        boolean takesArguments =
            openCases == 0
                && !blocks.contains(true)
                && !NO_PROGRAM.matcher(words.get(0).value()).matches();
        commands.add(new ShellCommand(List.copyOf(words), end, line, pipeline, takesArguments));
        words.clear();
      }
    }
  }
}
