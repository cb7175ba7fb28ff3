import java.io.File;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.tools.ExecFileLoader;

/** Prints, line by line, the coverage that a JaCoCo file records for a class file. */
public class Coverage {
    public static void main(String[] args) throws Exception {
        ExecFileLoader data = new ExecFileLoader();
        data.load(new File(args[0]));
        CoverageBuilder report = new CoverageBuilder();
        new Analyzer(data.getExecutionDataStore(), report).analyzeAll(new File(args[1]));
        for (IClassCoverage type : report.getClasses()) {
            System.out.println("missed " + type.getBranchCounter().getMissedCount() + " of " + type.getBranchCounter().getTotalCount() + " branches");
            for (int number = type.getFirstLine(); number <= type.getLastLine(); number++) {
                System.out.println(number + " " + type.getLine(number).getInstructionCounter() + " " + type.getLine(number).getBranchCounter());
            }
        }
    }
}
