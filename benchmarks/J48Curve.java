import java.io.FileReader;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints the seconds that J48 takes on all cores for a holdout curve: ARFF, repeats, sizes... */
public class J48Curve {
    public static void main(String[] args) throws Exception {
        Instances rows = new Instances(new FileReader(args[0]));
        rows.setClassIndex(rows.numAttributes() - 1);
        rows.randomize(new Random(0));
        int tested = rows.numInstances() / 4;
        Instances test = new Instances(rows, 0, tested);
        Instances pool = new Instances(rows, tested, rows.numInstances() - tested);
        int[] sizes = Arrays.stream(args, 2, args.length).mapToInt(Integer::parseInt).toArray();

        errors(pool, test, sizes, 0); // lets the JIT compiler finish
        long started = System.nanoTime();
        IntStream.range(0, Integer.parseInt(args[1])).parallel()
                .forEach(seed -> errors(pool, test, sizes, seed));
        System.out.println((System.nanoTime() - started) / 1e9);
    }

    static int errors(Instances pool, Instances test, int[] sizes, int seed) {
        Instances order = new Instances(pool);
        order.randomize(new Random(seed));
        int errors = 0;
        try {
            for (int n : sizes) {
                J48 tree = new J48();
                tree.buildClassifier(new Instances(order, 0, n));
                for (int i = 0; i < test.numInstances(); i++) {
                    errors += tree.classifyInstance(test.instance(i)) != test.instance(i).classValue() ? 1 : 0;
                }
            }
        } catch (Exception failure) {
            throw new RuntimeException(failure);
        }
        return errors;
    }
}
