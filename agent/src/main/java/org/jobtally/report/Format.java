package org.jobtally.report;

public enum Format {
    TEXT("text/plain; charset=utf-8"),
    JSON("application/json"),
    CSV("text/csv; charset=utf-8"),
    HTML("text/html; charset=utf-8");

    private final String contentType;

    Format(String contentType) {
        this.contentType = contentType;
    }

    public String contentType() {
        return contentType;
    }

    /** For one report. Colour applies to text alone. */
    Output output(boolean colour) {
        return switch (this) {
            case TEXT -> new TextPage(colour);
            case JSON -> new JsonOutput();
            case CSV -> new CsvOutput();
            case HTML -> new HtmlPage();
        };
    }
}
