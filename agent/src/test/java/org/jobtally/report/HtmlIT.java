package org.jobtally.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import org.jobtally.model.merge.Merge;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("servers")
class HtmlIT {
    @TempDir
    Path directory;

    private String chromium(String html, String... options) throws IOException {
        Needs.programs("chromium");
        Path page = Files.writeString(directory.resolve("page.html"), html);
        List<String> command = new ArrayList<>(List.of(
                "chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--user-data-dir=" + directory.resolve("profile")));
        if (Shell.run("id", "-u").out().strip().equals("0")) {
            command.add("--no-sandbox");
        }
        command.addAll(List.of(options));
        command.add(page.toUri().toString());
        return Shell.run(command.toArray()).ok().out();
    }

    private BufferedImage screenshot(String html, int scheme) throws IOException {
        Path file = directory.resolve(scheme + ".png");
        chromium(
                html,
                "--screenshot=" + file,
                "--window-size=1000,1200",
                "--blink-settings=preferredColorScheme=" + scheme);
        return ImageIO.read(file.toFile());
    }

    private static long pixels(BufferedImage image, int rgb) {
        return IntStream.of(image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth()))
                .filter(pixel -> (pixel & 0xffffff) == rgb)
                .count();
    }

    @Test
    void theUnusedMemoryIsDrawnInLightAndInDark() throws IOException {
        String html = Shown.job(Format.HTML, Merge.of(Shown.cluster().subList(0, 2)));
        assertThat(html).doesNotContain("http:", "https:", "url(", "src=", "href=", "<script");
        assertThat(pixels(screenshot(html, 1), 0xfbeee4)).isGreaterThan(50_000);
        assertThat(pixels(screenshot(html, 0), 0x33271f)).isGreaterThan(50_000);
    }

    @Test
    void aBrowserReadsMarkupInNamesAsText() throws IOException {
        String html = Shown.job(Format.HTML, Merge.of(HostileNamesTest.records("</title></svg><script>x</script>")));
        assertThat(chromium(html, "--dump-dom"))
                .contains("&lt;script&gt;x&lt;/script&gt;")
                .doesNotContain("<script");
    }
}
