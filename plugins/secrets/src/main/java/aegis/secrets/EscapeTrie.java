package aegis.secrets;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A node in the trie of the JSON, URL and HTML escapes that stand for printable ASCII. */
final class EscapeTrie {
  private static final int MAX_LEADING_ZEROS = 5;

  /** Each word is a character, followed by one of the names that HTML has for it. */
  private static final String HTML_NAMES =
      """
      !excl "quot "QUOT #num $dollar %percnt &amp &AMP 'apos (lpar )rpar *ast *midast +plus
      ,comma .period /sol :colon ;semi <lt <LT =equals >gt >GT ?quest @commat [lsqb [lbrack
      \\bsol ]rsqb ]rbrack ^Hat _lowbar _UnderBar `grave `DiacriticalGrave {lcub {lbrace
      |verbar |vert |VerticalLine }rcub }rbrace\
      """;

  static final EscapeTrie ROOT = build();

  private String keys = "";
  private EscapeTrie[] children = {};
  private char value;

  private EscapeTrie() {}

  private static EscapeTrie build() {
    EscapeTrie root = new EscapeTrie();
    for (char c = ' '; c <= '~'; c++) {
      String lower = Integer.toHexString(c);
      for (String hex : List.of(lower, lower.toUpperCase(Locale.ROOT))) {
        root.add("%" + hex, c);
        root.add("\\u00" + hex, c);
        for (int count = 0; count <= MAX_LEADING_ZEROS; count++) {
          String zeros = "0".repeat(count);
          root.add("&#" + zeros + (int) c + ";", c);
          root.add("&#x" + zeros + hex + ";", c);
          root.add("&#X" + zeros + hex + ";", c);
        }
      }
    }
    for (String word : HTML_NAMES.split("\\s", -1)) {
      root.add("&" + word.substring(1) + ";", word.charAt(0));
    }
    root.add("\\\\", '\\');
    root.add("\\\"", '"');
    root.add("\\/", '/');
    root.add("+", ' ');
    return root;
  }

  private void add(String escape, char meaning) {
    EscapeTrie node = this;
    for (int i = 0; i < escape.length(); i++) {
      EscapeTrie child = node.after(escape.charAt(i));
      if (child == null) {
        child = new EscapeTrie();
        node.keys += escape.charAt(i);
        node.children = Arrays.copyOf(node.children, node.keys.length());
        node.children[node.children.length - 1] = child;
      }
      node = child;
    }
    node.value = meaning;
  }

  /** Returns the node after one more character, or null if no escape goes on with it. */
  @Nullable EscapeTrie after(char c) {
    int index = keys.indexOf(c);
    return index < 0 ? null : children[index];
  }

  boolean isComplete() {
    return children.length == 0;
  }

  /** Returns the character that a complete escape stands for. */
  char value() {
    return value;
  }
}
